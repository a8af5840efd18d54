"""Files of records: JSON, CSV and TSV."""
