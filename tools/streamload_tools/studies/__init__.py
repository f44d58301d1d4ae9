"""The measurements that the docs quote, other than those of speed."""
