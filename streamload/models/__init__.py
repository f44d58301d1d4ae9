"""Trained models: their folder format, and scoring without the training libraries."""
