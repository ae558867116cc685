<?xml version="1.0"?>
<unireconstruction version="1.1"><conebeam>
  <volume><voxelSize X="1.5"/></volume>
  <profile turns="1" images="3"/>
  <acquisitioninfo><geometry sdd="400.0" sod="200.0"/></acquisitioninfo>
  <beam spectrum="0.7 0.3"/>
</conebeam></unireconstruction>
