"""A page on loopback that shows the streams, analyses files and enrols speakers."""
