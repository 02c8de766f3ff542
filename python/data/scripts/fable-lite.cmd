@"%~dp0smtw.exe" %*
