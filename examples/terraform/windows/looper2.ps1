# Appends the time to looper2.txt in the working folder, until it is stopped.
$ErrorActionPreference = 'Stop'
while ($true) {
    Add-Content -LiteralPath 'looper2.txt' -Value (Get-Date -Format o)
    Start-Sleep -Seconds 5
}
