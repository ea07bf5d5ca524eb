"""`voxpath app`: record or upload in a browser."""
