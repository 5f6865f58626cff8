package winrm

import (
	"crypto"
	"crypto/md5"
	"crypto/x509"
	"encoding/binary"
)

// channelBinding ties a login to the certificate that the host
// showed, so that whoever showed it cannot pass the login on. It is RFC 5929's
// tls-server-end-point, in the form that RFC 4121 4.1.1.2 gives it.
func channelBinding(certificate *x509.Certificate) []byte {
	hash := crypto.SHA256.New()
	switch certificate.SignatureAlgorithm {
	case x509.SHA384WithRSA, x509.SHA384WithRSAPSS, x509.ECDSAWithSHA384:
		hash = crypto.SHA384.New()
	case x509.SHA512WithRSA, x509.SHA512WithRSAPSS, x509.ECDSAWithSHA512:
		hash = crypto.SHA512.New()
	}
	hash.Write(certificate.Raw)
	data := hash.Sum([]byte("tls-server-end-point:"))
	noAddresses := make([]byte, 16)
	sum := md5.Sum(append(binary.LittleEndian.AppendUint32(noAddresses, uint32(len(data))), data...))
	return sum[:]
}
