"""Operations on points, without learning."""
