"""Train the segmenter that ships in `voxpath.segmentation`. Not part of the installed package."""
