# The verb fetch, which sends what a payload put in $env:CASTOFF_RESULTS. No link is followed.

$FetchBuffer = [byte[]]::new(24KB)

# Send-File sends as much as the file had when it was opened. The client holds us to that.
function Send-File([string]$Path, [string]$Name) {
    $file = [IO.File]::Open($Path, 'Open', 'Read', 'ReadWrite,Delete')
    try {
        $size = $file.Length
        Send-Line "entry file $size $Name"
        for ($offset = [long]0; $offset -lt $size; $offset += $count) {
            $count = $file.Read($FetchBuffer, 0, [Math]::Min([long]$FetchBuffer.Length, $size - $offset))
            if (-not $count) { return }
            Send-Line "bytes $offset $([Convert]::ToBase64String($FetchBuffer, 0, $count))"
            Send-Pulse
        }
    } finally {
        $file.Dispose()
    }
}

# Send-Folder takes a Name that starts and ends with a slash.
function Send-Folder([IO.DirectoryInfo]$Folder, [string]$Name) {
    foreach ($entry in $Folder.GetFileSystemInfos()) {
        $inner = "$Name$($entry.Name)/"
        if (Test-Link $entry.FullName) { Send-Line "entry omitted 0 $inner" }
        elseif ($entry -is [IO.DirectoryInfo]) {
            Send-Line "entry folder 0 $inner"
            Send-Folder $entry $inner
        } else { Send-File $entry.FullName $inner }
    }
}

function Invoke-Fetch {
    Open-Directory
    $run = Select-Source
    Send-Block $run
    if (Test-Entry "$($run.Path)\results") {
        $results = Open-Folder "$($run.Path)\results"
        if (Test-Link $results.FullName) { Exit-Call refused "$($run.Path)\results has been replaced by a link" 'copy files into $env:CASTOFF_RESULTS instead' }
        Send-Folder $results '/'
    }
    if (-not (Test-Entry "$($run.Path)\record")) { Exit-Call failed 'the run was removed while its results were being read' }
}
