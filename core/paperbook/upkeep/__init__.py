"""Maintaining an install: health checks, backup and restore, file verification and job administration."""
