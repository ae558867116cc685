/* The commands of the array operations. */
#include "array_job.h"
#include "commands.h"

#define FILES " IN and OUT are .npy files, or images: .tif, .png or .bmp."

// clang-format off
#define CHECKING_FLAGS                                                                            \
    {"verify", NULL, NULL, "Compare with a plain float64 version; write nothing if they differ"}, \
    {"timing", NULL, NULL, "Print the set-up, transfer and kernel times, and the rate"},          \
    {"repeat", "N", "10", "Timed runs, after one to warm up; implies --timing"}
// clang-format on

#define ARRAY_COMMAND \
    .operands = "IN OUT", .takes_input = true, .needs_output = true, .output_follows = true

static const vxc_option checking_flags[] = {CHECKING_FLAGS, {NULL}};

static vxc_status run_fft(cli_job *job) {
    return run_array_job(job, vxc_fft_create);
}

static vxc_status run_blur(cli_job *job) {
    return run_array_job(job, vxc_blur_create);
}

static vxc_status run_resample(cli_job *job) {
    return run_array_job(job, vxc_resample_create);
}

static vxc_status run_batchnorm(cli_job *job) {
    return run_array_job(job, vxc_batchnorm_create);
}

const cli_command fft_command = {
    ARRAY_COMMAND,
    .name = "fft",
    .summary = "Take the Fourier transform of an array",
    .details = "Transforms the last axes, as numpy.fft does. Real input gives the half spectrum. "
               "Single and double precision are kept, and integers become float64." FILES,
    .examples = "  voxcone fft signal.npy spectrum.npy\n"
                "  voxcone fft spectrum.npy signal2.npy --inverse --real 1000\n"
                "  voxcone fft image.tif spectrum.npy --rank 2 --verify\n",
    .flags = checking_flags,
    .uses = VXC_FOR_FFT,
    .run = run_fft,
};

const cli_command blur_command = {
    ARRAY_COMMAND,
    .name = "blur",
    .summary = "Smooth an array with a Gaussian, or take a smoothed derivative",
    .details =
        "Filters 1 to 3 axes, at a cost that does not depend on sigma. Colours are kept apart. "
        "uint8 and uint16 stay as they are; other types, and derivatives, give float32." FILES,
    .examples = "  voxcone blur photo.bmp soft.bmp --sigma 3\n"
                "  voxcone blur volume.tif slope.tif --sigma 2 --order 1 --axis 0\n",
    .flags = checking_flags,
    .uses = VXC_FOR_BLUR,
    .run = run_blur,
};

const cli_command resample_command = {
    ARRAY_COMMAND,
    .name = "resample",
    .summary = "Shift, turn, scale or shear an image",
    .details =
        "x counts columns and y rows, and whole numbers are the centres of pixels. uint8 and "
        "uint16 stay as they are; other types give float32." FILES,
    .examples = "  voxcone resample in.png half.png --matrix 2,0,0.5,0,2,0.5 --size 320,240\n"
                "  voxcone resample in.npy rolled.npy --matrix 1,0,100,0,1,0 --address wrap\n",
    .flags = checking_flags,
    .uses = VXC_FOR_RESAMPLE,
    .run = run_resample,
};

const cli_command batchnorm_command = {
    ARRAY_COMMAND,
    .name = "batchnorm",
    .summary = "Normalise an array over its first axis",
    .details =
        "For every other position, gives gamma * (x - mean) / sqrt(variance + epsilon) + beta "
        "as float32. The variance is divided by n." FILES,
    .examples = "  voxcone batchnorm batch.npy normal.npy --timing\n"
                "  voxcone batchnorm batch.npy normal.npy --gamma gamma.npy --mean mean.npy\n",
    .flags = (const vxc_option[]){{"mean", "FILE", NULL, "Write each position's mean too"},
                                  {"variance", "FILE", NULL, "Write each position's variance too"},
                                  CHECKING_FLAGS,
                                  {NULL}},
    .uses = VXC_FOR_BATCHNORM,
    .run = run_batchnorm,
};
