# What hold.sh is told, to give outputs and results.
{
	echo "token=old"
	echo "token=${role:?} on $CASTOFF_HOST é"
	printf '%s\n' 'spoilt=1' 'this is no output' 'lines<<END' 'a=1' '' 'b' END
} >>"$CASTOFF_OUTPUT"
mkdir -p "$CASTOFF_RESULTS/deep er/empty"
cp "$CASTOFF_FILES/binary" "$CASTOFF_RESULTS/deep er/é 100%.bin"
: >"$CASTOFF_RESULTS/.hidden"
echo >given
