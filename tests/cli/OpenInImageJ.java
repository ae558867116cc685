import ij.IJ;
import ij.ImagePlus;
import ij.measure.Calibration;

/** Prints what ImageJ makes of a stack, and one voxel of its last slice. It needs no display. */
class OpenInImageJ {
    public static void main(String[] arguments) {
        ImagePlus image = IJ.openVirtual(arguments[0]);
        Calibration scale = image.getCalibration();
        int slices = image.getStackSize();
        System.out.println(scale.getUnit() + " " + image.getWidth() + " " + image.getHeight() + " "
                + slices + " " + scale.pixelWidth + " " + scale.pixelHeight + " " + scale.pixelDepth
                + " " + image.getStack().getProcessor(slices).getf(100, 70));
    }
}
