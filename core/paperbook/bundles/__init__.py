"""What people do to a bundle after intake: correct it, retry it, erase it, and get its JSON."""
