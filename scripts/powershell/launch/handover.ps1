# What a launcher gives to a supervisor, and what it learns from one that dies.

# ConvertTo-Encoded returns text as -EncodedCommand and -EncodedArguments take it.
function ConvertTo-Encoded([string]$Text) { return [Convert]::ToBase64String([Text.Encoding]::Unicode.GetBytes($Text)) }

function Format-Literal([string]$Text) { return "'$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($Text))'" }

# New-Handover writes the supervisor's envelope, and returns the arguments for a
# PowerShell that reads it. It is encrypted, and Windows deletes it when it has
# been read or this launcher ends, however that happens.
function New-Handover([string]$Path, [string]$Method, [hashtable]$Command) {
    $fields = @{
        path = $Path; method = $Method; launcher = Get-Identity $PID; login_sid = Get-Login
        command_program = $Command.Program; command_line = $Command.Line; command_variables = Join-List $Command.Variables
        inherited = ''
    }
    $fields += $Request
    # A service passes on nothing of this session's environment.
    if ('task', 'wmi' -contains $Method -and -not $Request['system']) {
        $inherited = foreach ($entry in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
            # A remote desktop's TEMP is deleted at sign-out, and the service gives one that lasts.
            if ($entry.Key -match '^[^=]+$' -and 'TEMP', 'TMP' -notcontains $entry.Key) { "$($entry.Key)=$($entry.Value)" }
        }
        $fields['inherited'] = Join-List $inherited
    }
    $plain = [IO.MemoryStream]::new()
    $writer = [IO.BinaryWriter]::new($plain, $Utf8)
    foreach ($name in $fields.Keys) { foreach ($text in $name, $fields[$name]) { $writer.Write([string]$text) } }
    $plain.WriteByte(0)
    $secret = [Convert]::ToBase64String([Security.Cryptography.Aes]::Create().Key)
    $sealed = (New-Cipher $secret).CreateEncryptor().TransformFinalBlock($plain.GetBuffer(), 0, $plain.Length)

    $file = Open-Transient "$Path\handover-$Method"
    $DetachState.Handovers += $file
    $writer = [IO.BinaryWriter]::new($file, $Utf8)
    foreach ($text in $Shared, $Request['supervisor']) { $writer.Write([string]$text) }
    $file.Write($sealed, 0, $sealed.Length)
    $file.Flush()
    $script = "&{$($Request['receiver'])} '' $(Format-Literal "$Path\handover-$Method") '' `$args[0]"
    # The key is an argument, since PowerShell logs the text of a script.
    return "-NoProfile $ShellOptions -EncodedCommand $(ConvertTo-Encoded $script) -EncodedArguments $(ConvertTo-Encoded $Request['key_argument'].Replace('KEY', $secret))"
}

# Get-Death says how a supervisor ended. Code is its exit code, if that is known.
function Get-Death([string]$Path, [string]$Method, [string]$Code) {
    $text = 'the supervisor ended'
    if ($Code) { $text = "the supervisor exited with $(Format-Code $Code)" }
    $why = (Read-Text "$Path\error-$Method").Trim()
    if ($why) { return "${text}: $why" }
    return "$text, and gave no reason"
}

# Find-Exit returns the exit code of the supervisor that was started last, if it has one by now.
function Find-Exit {
    if ($DetachState.Child -and (Wait-Exit $DetachState.Child 0)) { return [string](Get-ExitCode $DetachState.Child) }
    return ''
}
