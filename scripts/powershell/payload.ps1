# What a payload's own PowerShell starts with. powershell.exe would mangle the
# arguments and lose the exit code, so they go through here. The payload runs in
# a scope below this one, with PowerShell's defaults: strict mode or a try block
# here would change how it behaves.
$private:words = @(for ($private:n = 1; ($private:word = [Environment]::GetEnvironmentVariable("CASTOFF_WORD_$n")); $n++) {
        [Environment]::SetEnvironmentVariable("CASTOFF_WORD_$n", [NullString]::Value)
        $word.Substring(1)
    })
$env:CASTOFF_WRAPPER = $null
$private:kind = $words[0]
$private:target = $words[1]
$global:LASTEXITCODE = 0
# A profile may have moved, and 5.1 does not start in a folder with brackets in its name.
if ($PWD.ProviderPath -ne [Environment]::CurrentDirectory) { Set-Location -LiteralPath ([Environment]::CurrentDirectory) }

if ($kind -eq 'program') {
    $private:start = [Diagnostics.ProcessStartInfo]::new($target, $words[2])
    $start.UseShellExecute = $false
    $private:process = $null
    $process = [Diagnostics.Process]::Start($start)
    if (-not $process) { exit 126 }
    $process.WaitForExit()
    exit $process.ExitCode
}

if ($kind -eq 'line') {
    # As in sh, the last command decides.
    $target = [ScriptBlock]::Create($target + "`n`n" + 'if ($?) { $global:LASTEXITCODE = 0 } elseif (-not $LASTEXITCODE) { $global:LASTEXITCODE = 1 }')
    if ($target -isnot [ScriptBlock]) { exit 1 }
}

# Only a bare -Name binds a parameter, so those words, and no others, become code.
$private:call = '& $args[0]'
$private:values = @($target) + $words
for ($n = 2; $n -lt $words.Length; $n++) {
    $word = $words[$n]
    if ($word -cmatch '^-[A-Za-z_][A-Za-z0-9_]*\z') {
        $call += " $word"
    } elseif ($kind -eq 'script' -and $word -cmatch '(?s)^(-[A-Za-z_][A-Za-z0-9_]*:)(.+)' -and
        [Management.Automation.Language.Parser]::ParseFile($target, [ref]$null, [ref]$null).ParamBlock) {
        $values[$n + 1] = $Matches[2]
        if ('$true', '$false' -contains $Matches[2]) { $values[$n + 1] = $Matches[2] -eq '$true' }
        $call += " $($Matches[1])`$args[$($n + 1)]"
    } else {
        $call += " `$args[$($n + 1)]"
    }
}
# Unlike exit, SetShouldExit lets a table that is still being formatted reach the log.
$call += '; if ($? -or $LASTEXITCODE) { $Host.SetShouldExit($LASTEXITCODE) } else { $Host.SetShouldExit(1) }'
& ([ScriptBlock]::Create($call)) @values
