"""The words of the product, as plain types. Nothing here does input or output."""
