<?xml version="1.0"?>
<!DOCTYPE RTKGEOMETRY>
<RTKThreeDCircularGeometry version="3">
<SourceToIsocenterDistance>200.0</SourceToIsocenterDistance>
<SourceToDetectorDistance>400.0</SourceToDetectorDistance>
<ProjectionOffsetX>-0.0</ProjectionOffsetX>
<Projection><GantryAngle>0.0</GantryAngle><InPlaneAngle>0</InPlaneAngle><Matrix>-400 0 0 0 0 -400 0 0 0 0 1 -200</Matrix></Projection>
<Projection><GantryAngle>120.0</GantryAngle></Projection>
<Projection><GantryAngle>240.0</GantryAngle></Projection>
</RTKThreeDCircularGeometry>
