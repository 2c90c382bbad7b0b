"""Task files and learner files: plain Python with no imports from Tandem, described in docs/your-own.md."""
