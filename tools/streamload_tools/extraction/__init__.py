"""From rows to features: decoding, augmentation, the cache, and finding duplicates."""
