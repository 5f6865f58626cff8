# Prints what each script in a folder uses of PowerShell and .NET, as
# "FILE KIND NAME". Functions and table keys that the scripts define are left out.
param([string]$Folder)
$ErrorActionPreference = 'Stop'

$parsed = foreach ($path in [IO.Directory]::GetFiles($Folder)) {
    $tokens = $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseFile($path, [ref]$tokens, [ref]$errors)
    $file = [IO.Path]::GetFileName($path)
    foreach ($problem in $errors) { [Console]::WriteLine("$file error $($problem.ErrorId)") }
    @{ File = $file; Tokens = $tokens; Nodes = @($tree.FindAll({ $true }, $true)) }
}

$own = @{}
foreach ($node in $parsed.Nodes) {
    switch ($node.GetType().Name) {
        FunctionDefinitionAst { $own["command $($node.Name -replace '^private:')"] = $true }
        HashtableAst { foreach ($pair in $node.KeyValuePairs) { $own["property $($pair.Item1)"] = $true } }
        ParameterAst { $own["variable $($node.Name.VariablePath.UserPath)"] = $true }
        ForEachStatementAst { $own["variable $($node.Variable.VariablePath.UserPath)"] = $true }
        AssignmentStatementAst {
            foreach ($match in [regex]::Matches($node.Left, '\$(?:private:)?(\w+)(,|$)')) { $own["variable $($match.Groups[1])"] = $true }
        }
    }
}

foreach ($script in $parsed) {
    $uses = @(foreach ($node in $script.Nodes) {
            $kind = $node.GetType().Name
            "syntax $kind"
            switch -Regex ($kind) {
                '^BinaryExpressionAst|^AssignmentStatementAst' { "operator $($node.Operator)" }
                '^UnaryExpressionAst' { "operator $($node.TokenKind)" }
                '^TypeExpressionAst|^TypeConstraintAst' { "type $($node.TypeName)" }
                '^VariableExpressionAst' { if ($node -notmatch '^\$(env|private):') { "variable $($node.VariablePath.UserPath)" } }
                # A command gets -1 and [int]1 as strings, which .NET Framework converts to fewer types.
                '^StringConstantExpressionAst' {
                    if ($node.Parent.GetType().Name -eq 'CommandAst' -and $node.Extent.Text -match '^([-+][\d.]|\[)') { 'syntax BareValue' }
                }
                '^ConstantExpressionAst' {
                    if ($node.Parent.GetType().Name -eq 'CommandAst' -and $node.Extent.Text -match '^[-+]') { 'syntax BareValue' }
                }
                '^ConvertExpressionAst' { if ($node.Type.TypeName.Name -eq 'IntPtr' -and $node.Child.StaticType -eq [string]) { 'syntax PointerFromString' } }
                '^CommandAst' {
                    $name = $node.GetCommandName()
                    if ($name -and -not $own["command $name"]) {
                        "command $name"
                        foreach ($element in $node.CommandElements) { if ($element -match '^-[a-z]') { "command $name $element" } }
                    }
                }
                'MemberExpressionAst' {
                    $name = $node.Member
                    # The functions that win32.ps1 binds are reached through a variable.
                    if ($node.Static -and $node.Expression.GetType().Name -ne 'TypeExpressionAst') { break }
                    if ($node.Static) { $name = "$($node.Expression)::$name" }
                    if ($kind -eq 'MemberExpressionAst') { "property $name" } else { "method $name/$($node.Arguments.Count)" }
                }
            }
        })
    foreach ($token in $script.Tokens) {
        $uses += switch -Regex -CaseSensitive ("$($token.Kind) $($token.Text)") {
            '^Question' { "operator $($token.Kind)" }
            '(?s)^(Here)?StringExpandable .*`[eu]' { 'syntax NewEscape' }
            '^Number \d+[a-zA-Z]$' { 'syntax NumberSuffix' }
            '^Clean ' { 'syntax CleanBlock' }
        }
    }
    foreach ($use in [Collections.Generic.HashSet[string]]::new([string[]]$uses)) {
        if ($use -and -not $own[$use]) { [Console]::WriteLine("$($script.File) $use") }
    }
}
