"""`enose check`: a routine that tells whether a rig is fit to measure."""
