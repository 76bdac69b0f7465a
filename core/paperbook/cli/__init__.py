"""The command line. `main.py` declares the commands; most other modules implement one or a few of them."""
