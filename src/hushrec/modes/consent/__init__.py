"""One operator holds histories by consent, logs every use, and pays for it in points."""
