# A line of PowerShell, whose last command decides how it ends, as in sh.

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
