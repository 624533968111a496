"""The accuracy of the default estimators, beside their rivals."""
