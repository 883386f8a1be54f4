"""The words and numbers that figures and pages share. Nothing here draws."""
