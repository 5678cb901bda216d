"""`tarn sql` and `tarn doctor`."""
