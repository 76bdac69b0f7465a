"""The file store: its protocol, the folder and S3 implementations, and local scratch space."""
