"""`streamload record`: a guided session that ends in audio and a manifest for `train`."""
