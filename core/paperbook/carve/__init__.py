"""Deciding where a bundle's members start and cutting their PDFs, with the job that runs both after extraction."""
