# Appends the time to looper1.txt in the working folder, until it is stopped.
$ErrorActionPreference = 'Stop'
while ($true) {
    Add-Content -LiteralPath 'looper1.txt' -Value (Get-Date -Format o)
    Start-Sleep -Seconds 5
}
