"""Display widgets. They render the data passed to them and use no service."""
