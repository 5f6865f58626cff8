# The one file that travels on a command line, so it has to stay small. It reads
# an envelope, and runs the program in it: see internal/host/powershell/envelope.go.
# Without a Prefix, Source is a binary file that is used up by reading it.
# Otherwise the envelope is in lines of base64, in Source or on standard input.
# A generated launcher has it on one line of a batch file: each line here must
# bear a semicolon after it, and hold no double quote or percent sign.
param([string]$Mark, [string]$Source, [string]$Prefix, [string]$Key)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
if ($ExecutionContext.SessionState.LanguageMode -ne 'FullLanguage') {
    '::' + $Mark + ':: hello 1 windows'
    '::' + $Mark + ':: error refused AppLocker or WDAC keeps PowerShell in constrained language mode'
    exit 125
}
try {
    $data = [IO.MemoryStream]::new()
    if ($Prefix) {
        if ($Source) { $in = [IO.File]::OpenRead($Source) } else { $in = [Console]::OpenStandardInput() }
        $text = [IO.StreamReader]::new($in)
        # The last line is marked, since the end of input may never be seen.
        while (($line = $text.ReadLine()) -cne $Prefix + '.') {
            if ($null -eq $line) { throw 'the request was truncated' }
            if ($line.StartsWith($Prefix, 'Ordinal')) {
                $bytes = [Convert]::FromBase64String($line.Substring($Prefix.Length))
                $data.Write($bytes, 0, $bytes.Length)
            }
        }
    } else {
        $in = [IO.FileStream]::new($Source, 'Open', [IO.FileAccess]::Read, 'ReadWrite,Delete', 4096, [IO.FileOptions]::DeleteOnClose)
        $in.CopyTo($data)
    }
    $in.Dispose()
    $data.Position = 0
    $Reader = [IO.BinaryReader]::new($data)
    $Shared = $Reader.ReadString()
    . ([ScriptBlock]::Create($Shared + $Reader.ReadString()))
} catch {
    $e = $_.Exception.GetBaseException()
    $why = $e.Message
    # The message is in the host's language.
    if ($e -is [Management.Automation.ParseException] -and $e.Errors[0].ErrorId -eq 'ScriptContainedMaliciousContent') { $why = 'blocked by antivirus software' }
    # A supervisor has no Mark, and nobody reads its output.
    if ($Mark) { [Console]::Error.WriteLine('PowerShell: ' + $why) } else { [IO.File]::WriteAllText(($Source -replace 'handover(?=-[\w-]+$)', 'error'), $why) }
    exit 125
}
