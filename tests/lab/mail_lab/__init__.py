"""Dovecot and an SMTP submission server for tests."""
