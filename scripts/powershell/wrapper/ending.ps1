# How a line or a script of PowerShell ends: its last statement decides, as in sh.

# New-Line returns the line as a script block that notes $? wherever it can end.
# The caller of a script block cannot see that.
function private:New-Line([Management.Automation.Language.ScriptBlockAst]$Tree) {
    $text = $Tree.Extent.StartScriptPosition.GetFullScript()
    $note = "`n`n" + '$CastoffRun.Passed = $?' + "`n"
    $last = $null
    foreach ($block in $Tree.BeginBlock, $Tree.ProcessBlock, $Tree.EndBlock) { if ($block) { $last = $block } }
    $end = $text.Length
    if ($last -and -not $last.Unnamed) { $end = $last.Extent.EndOffset - 1 }
    $text = $text.Insert($end, $note)
    $returns = @(if ($last) { $last.FindAll({ $args[0] -is [Management.Automation.Language.ReturnStatementAst] }, $false) })
    # From the back, so that the offsets before each change still hold.
    for ($i = $returns.Length - 1; $i -ge 0; $i--) {
        $extent = $returns[$i].Extent
        if ($extent.EndOffset -gt $end) { continue }
        $end = $extent.StartOffset
        $text = $text.Insert($extent.EndOffset, "${note}return").Remove($end, 'return'.Length)
    }
    return [ScriptBlock]::Create($text)
}

# Test-Noise says whether the line's $? is false only because a program that succeeded
# wrote to a redirected standard error, which PowerShell 5.1 takes for a failure.
function private:Test-Noise([string]$Text) {
    if ($LASTEXITCODE -or -not $Error.Count) { return $false }
    $program = $null
    foreach ($record in $Error) {
        $native = $record -is [Management.Automation.ErrorRecord] -and $record.FullyQualifiedErrorId -like 'NativeCommandError*'
        if (-not $program) {
            if (-not $native) { return $false }
            $program = $record.InvocationInfo
        } elseif (-not $native -and $program.PipelineLength -gt 1 -and $record -is [Management.Automation.ErrorRecord] -and
            $record.InvocationInfo -and $record.InvocationInfo.PipelineLength -eq $program.PipelineLength) {
            # A cmdlet in the program's pipeline may have failed.
            return $false
        }
    }
    # A later command that fails under -ErrorAction Ignore leaves no record.
    $rest = ($Text -split '\r\n?|\n', $program.ScriptLineNumber)[-1]
    return $rest.Substring([Math]::Min($rest.Length, $program.OffsetInLine)) -notmatch '\bIgnore\b'
}

# Test-LastFailed says that a script has reached its end with an error that it neither caught nor silenced.
# The script itself is not changed, since it may be signed: the outlet has watched it.
function private:Test-LastFailed([string]$Path) {
    if ($CastoffRun.Ended -or $LASTEXITCODE -isnot [long]) { return $false }
    $last = @([Management.Automation.Language.Parser]::ParseFile($Path, [ref]$null, [ref]$null).EndBlock.Statements)[-1]
    if ($last -is [Management.Automation.Language.PipelineAst]) {
        $at = $CastoffRun.Shown.InvocationInfo
        $lines = $at.ScriptLineNumber - $last.Extent.StartLineNumber
        if ($at.ScriptName -eq $Path -and ($lines -gt 0 -or ($lines -eq 0 -and $at.OffsetInLine -ge $last.Extent.StartColumnNumber))) { return $true }
        # A command that fails under -ErrorAction Ignore leaves no record.
        if ("$last" -match '\s-E\w+[\s:]+\W?Ignore\b') { return $false }
    }
    # An error that was caught or silenced is in $Error too, but has not been shown.
    return [object]::ReferenceEquals($CastoffRun.Newest, $Error[0])
}
