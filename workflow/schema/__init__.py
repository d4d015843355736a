"""What a recipe or a table may say."""
