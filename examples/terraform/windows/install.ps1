# Stands for an installer: it takes a while, and its exit code is the result.
param([string]$Edition = 'standard')

$ErrorActionPreference = 'Stop'
Write-Output "installing the $Edition edition"
Start-Sleep -Seconds 3
if ('standard', 'full' -notcontains $Edition) {
    Write-Output "there is no $Edition edition"
    exit 1603
}
Set-Content -LiteralPath 'installed.txt' -Value $Edition
Write-Output 'installed'
