# What hold.ps1 is told, to give outputs and results. Unicode is what >> writes in PowerShell 5.1.
$e = [char]0xE9
foreach ($line in 'token=old', "token=$env:role on $env:CASTOFF_HOST $e", 'spoilt=1', 'this is no output', 'lines<<END', 'a=1', '', 'b', 'END') {
    $line | Out-File -LiteralPath $env:CASTOFF_OUTPUT -Append -Encoding Unicode
}
[void][IO.Directory]::CreateDirectory("$env:CASTOFF_RESULTS\deep er\empty")
[IO.File]::Copy("$env:CASTOFF_FILES\binary", "$env:CASTOFF_RESULTS\deep er\$e 100%.bin")
[IO.File]::WriteAllText("$env:CASTOFF_RESULTS\.hidden", '')
[IO.File]::WriteAllText("$PWD\given", "`n")
