"""The default engine: spike coding, STANs with a short time constant, and time alignment of their states."""
