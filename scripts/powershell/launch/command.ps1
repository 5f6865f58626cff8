# What runs the payload. A command is a table: the Program, its command Line, and
# Variables for the wrapper as NAME=VALUE.

$ShellOptions = '-NonInteractive -ExecutionPolicy Bypass -InputFormat None'

# Quotes a word as the C runtime and CommandLineToArgvW read it.
function Format-Word([string]$Word) {
    if ($Word -cmatch '^[^\s"]+\z') { return $Word }
    return '"' + ($Word -creplace '(\\*)"', '$1$1\"' -creplace '(\\+)\z', '$1$1') + '"'
}

# Quotes a word for a batch file, which reads it as %~1. A double quote arrives
# doubled, the only form that cmd.exe carries safely.
function Format-BatchWord([string]$Word) {
    if ($Word -cmatch '[\r\n]') { Exit-Call refused 'a .cmd or .bat file cannot receive an argument with a newline' 'pass the text with -e or --file' }
    if ($Word -cmatch '^[A-Za-z0-9#$*+./:?@\\_-]+\z') { return $Word }
    return '"' + ($Word -creplace '(\\*)"', '$1$1""') + '"'
}

# Find-Program looks along the payload's own PATH, then in its working folder.
function Find-Program([string]$Name) {
    $folders = @()
    if ($Name -notmatch '[\\/]') {
        $search = $env:PATH
        foreach ($entry in Get-List env) { if ($entry -match '^PATH=(.*)') { $search = $Matches[1] } }
        $folders = $search.Replace('"', '').Split([char]';')
    }
    $endings = '.exe', '.com', '.cmd', '.bat', '.ps1'
    if ($Name -match '\.[^.\\/]+$') { $endings = @('') + $endings }
    foreach ($folder in $folders + $Request['cwd']) {
        foreach ($ending in $endings) {
            try { $path = Get-Path "$Name$ending" (Get-Path $folder $Request['cwd']) } catch { continue }
            if ($folder -and [IO.File]::Exists($path)) { return $path }
        }
    }
    Exit-Call refused "there is no program $Name on the host" 'give its full path; a relative one starts from --cwd'
}

function Get-PowerShell([switch]$ForService) {
    if ($ForService) { return "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe" }
    return "$(Get-SystemFolder)\WindowsPowerShell\v1.0\powershell.exe"
}

# New-WrappedCommand runs Target under the wrapper. Kind is script, line, test or program.
function New-WrappedCommand([string]$Shell, [string]$Kind, [string]$Target, [string[]]$Words) {
    $variables = [Collections.Generic.List[string]]::new()
    $variables.Add("CASTOFF_WRAPPER=$($Request['wrapper'])")
    # The colon keeps an empty word from being no variable at all.
    foreach ($word in @($Kind, $Target) + $Words) { if ($null -ne $word) { $variables.Add("CASTOFF_WORD_$($variables.Count)=:$word") } }
    $options = '-NoProfile '
    if ($Request['login']) { $options = '' }
    $line = "`"$Shell`" $options$ShellOptions -Command " + '. ([ScriptBlock]::Create($env:CASTOFF_WRAPPER))'
    return @{ Program = $Shell; Line = $line; Variables = $variables }
}

function New-ProgramCommand([string]$Program, [string[]]$Words) {
    if ($Program -match '\.ps1$') { return New-WrappedCommand (Get-PowerShell -ForService) script $Program $Words }
    $variables = @()
    if ($Program -match '\.(cmd|bat)$') {
        $batch = "`"$Program`""
        foreach ($word in $Words) { $batch += ' ' + (Format-BatchWord $word) }
        if ($batch.Length -gt 8191) { Exit-Call refused "the command line has $($batch.Length) characters, and the limit for a .cmd or .bat file is 8,191" 'pass less, or use --file' }
        # cmd.exe expands a line once, so a % that comes out of a variable stays a %.
        $variables = @("CASTOFF_BATCH=$batch")
        $Program = "$env:SystemRoot\System32\cmd.exe"
        $rest = '/d /e:on /v:off /s /c "%CASTOFF_BATCH%"'
    } else {
        $rest = @(foreach ($word in $Words) { Format-Word $word }) -join ' '
    }
    $line = "`"$Program`" $rest".TrimEnd([char]32)
    if ($line.Length -ge 32767) { Exit-Call refused "the command line has $($line.Length) characters, and Windows' limit is 32,767" 'pass less, or use --file' }
    if (-not $Request['login']) { return @{ Program = $Program; Line = $line; Variables = $variables } }
    $command = New-WrappedCommand (Get-PowerShell -ForService) program $Program $rest
    $command.Variables = @($command.Variables) + $variables
    return $command
}

# Get-ScriptPath is where the script is run from. A script that looks for its job's
# name among the processes must not find it in its own path. PowerShell and
# cmd.exe get that path in a variable, and other programs on their command line.
function Get-ScriptPath([string]$Path) {
    $script = $Request['script']
    if ($Request['reboots']) { return "$(Get-Vault $Path)\script\$script" }
    $shown = $Request['interpreter'] -or $script -match '\.(exe|com)$'
    if ($shown -and -not $script.Contains($Request['name'])) { return "$(Get-CopyFolder $Path)\$script" }
    return "$Path\script\$script"
}

# Get-PayloadCommand refuses what cannot be started. Path is the run's folder.
function Get-PayloadCommand([string]$Path) {
    $words = @(Get-List args)
    $interpreter = @(Get-List interpreter)
    $target = $Request['program']
    if ($Request['script']) { $target = Get-ScriptPath $Path }
    elseif ($target -and -not $interpreter.Length) {
        $target = Find-Program $target
        if ($target -notmatch '\.(exe|com|cmd|bat|ps1)$') { Exit-Call refused "Windows cannot start $target by itself" 'name a program to run it with --interpreter' }
    }
    if (-not $interpreter.Length) {
        if ($target) { return New-ProgramCommand $target $words }
        return New-WrappedCommand (Get-PowerShell -ForService) line $Request['line'] $words
    }

    $program = Find-Program $interpreter[0]
    if ($interpreter.Length -eq 1 -and $program -match '\\(powershell|pwsh)\.exe$') {
        if (-not $target) { return New-WrappedCommand $program line $Request['line'] $words }
        if (-not $Request['script']) { $target = Find-Program $target }
        return New-WrappedCommand $program script $target $words
    }
    $options = @(for ($i = 1; $i -lt $interpreter.Length; $i++) { $interpreter[$i] })
    return New-ProgramCommand $program ($options + $target + $words)
}

# Started from PowerShell 7 by way of another program, 5.1 would load 7's modules, and fail.
# SQL Server and others have folders of the same name, which they put in the registry.
function Reset-ModulePath {
    $registered = foreach ($scope in 'Machine', 'User') { [Environment]::GetEnvironmentVariable('PSModulePath', [EnvironmentVariableTarget]$scope) -split ';' }
    $kept = foreach ($entry in $env:PSModulePath -split ';') {
        if ($registered -contains $entry -or $entry -notmatch '\\(PowerShell\\|Microsoft\.PowerShell_)') { $entry }
    }
    $env:PSModulePath = $kept -join ';'
}
