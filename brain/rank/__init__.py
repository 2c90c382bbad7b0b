"""The class table: pupils' files and runs, ranked on a teacher's task or the standard test drive."""
