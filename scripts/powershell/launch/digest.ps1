# Telling requests apart.

function Get-Hash([string]$Text) {
    # The managed implementation throws where FIPS is enforced.
    $hash = [Security.Cryptography.SHA256CryptoServiceProvider]::new().ComputeHash($Utf8.GetBytes($Text))
    return [BitConverter]::ToString($hash).Replace('-', '').ToLowerInvariant()
}

# Get-Digest is the same however the working folder was spelt, and has nothing for the home.
function Get-Digest([string]$Salt) {
    $elsewhere = " $($Request['cwd'].TrimEnd([char]92).ToLowerInvariant())"
    if ($elsewhere -eq " $((Get-Path '~').TrimEnd([char]92))") { $elsewhere = '' }
    return Get-Hash "$Salt $($Request['key'])$elsewhere`n"
}

# Get-Difference returns the parts in which the request differs from a run's, if that is known.
# What the parts do not show is in a variable that only the digest covers.
function Get-Difference([string]$Path, [string]$Digest) {
    $theirs = (Read-About $Path)[2]
    if (-not $theirs -or (Get-Word (Read-Record $Path) request) -eq $Digest) { return '' }
    $parts = @(foreach ($word in $Request['parts'] -split ' ') { if ($theirs.Split([char]32) -notcontains $word) { $word -replace '=.*' } })
    if ($parts.Length) { return $parts -join ' ' }
    return 'variables'
}
