"""The clerk: reading one member in three steps, and checking the answers against its pages."""
