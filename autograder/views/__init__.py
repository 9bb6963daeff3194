"""What people see: terminal text, HTML and widgets."""
