//! AWS Signature Version 4.

use std::time::SystemTime;

use aws_credential_types::Credentials as AwsKeys;
use aws_sigv4::http_request::{self, SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use bytes::Bytes;
use hyper::Request;

/// Whom a signature is for.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) service: &'a str,
    pub(crate) region: &'a str,
}

/// Signs a request whose headers, `host` among them, are final. `None` if it cannot be signed.
pub(crate) fn sign(
    request: &mut Request<Bytes>,
    keys: &AwsKeys,
    scope: Scope<'_>,
    time: SystemTime,
) -> Option<()> {
    let identity = keys.clone().into();
    let params = SigningParams::builder()
        .identity(&identity)
        .region(scope.region)
        .name(scope.service)
        .time(time)
        .settings(SigningSettings::default())
        .build()
        .ok()?;
    let mut signed = Vec::new();
    // These are the ones that AWS insists on. A proxy may change the others.
    for (name, value) in request.headers() {
        if name == "host" || name == "content-type" || name.as_str().starts_with("x-amz") {
            signed.push((name.as_str(), str::from_utf8(value.as_bytes()).ok()?));
        }
    }
    let method = request.method().as_str();
    let body = SignableBody::Bytes(request.body());
    let signable =
        SignableRequest::new(method, request.uri().to_string(), signed.into_iter(), body);
    let (instructions, _) = http_request::sign(signable.ok()?, &params.into()).ok()?.into_parts();
    instructions.apply_to_request_http1x(request);
    Some(())
}

/// The cases are from AWS's Signature Version 4 test suite (`awslabs/aws-c-auth`), and
/// `double-url-encode` from the AWS SDK for Rust's addition to it. The keys are AWS's examples.
#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    const EXAMPLE: Scope<'_> = Scope { service: "service", region: "us-east-1" };
    /// 2015-08-30 12:36:00 UTC.
    const THEN: u64 = 1_440_938_160;

    fn authorization(
        target: &str,
        host: &str,
        token: Option<String>,
        scope: Scope<'_>,
        at: u64,
    ) -> String {
        let secret = ["wJalrXUtnFEMI", "K7MDENG+bPxRfiCYEXAMPLEKEY"].join("/");
        let keys = AwsKeys::new("AKIDEXAMPLE", secret, token, None, "test");
        let request = Request::post(target).header("host", host).header("accept", "unsigned");
        let mut request = request.body(Bytes::new()).unwrap();
        sign(&mut request, &keys, scope, UNIX_EPOCH + Duration::from_secs(at)).unwrap();
        request.headers()["authorization"].to_str().unwrap().to_owned()
    }

    #[test]
    fn post_vanilla_query() {
        assert_eq!(
            authorization("/?Param1=value1", "example.amazonaws.com", None, EXAMPLE, THEN),
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
             SignedHeaders=host;x-amz-date, \
             Signature=28038455d6de14eafc1f9222cf5aa6f1a96197d7deb8263271d420d138af7f11"
        );
    }

    #[test]
    fn post_sts_header_before() {
        let token = [
            "AQoDYXdzEPT//////////wEXAMPLEtc764bNrC9SAPBSM22wDOk4x4HIZ8j4FZTwdQWLWsKWHGBuFqwAeMic",
            "RXmxfpSPfIeoIYRqTflfKD8YUuwthAx7mSEI/qkPpKPi/kMcGdQrmGdeehM4IC1NtBmUpp2wUE8phUZampKs",
            "burEDy0KPkyQDYwT7WZ0wq5VSXDvp75YU9HFvlRd8Tx6q6fE8YQcHNVXAkiY9q6d+xo0rKwT38xVqr7ZD0u0",
            "iPPkUL64lIZbqBAz+scqKmlzm8FDrypNC9Yjc8fPOLn9FX9KSYvKTr4rvx3iSIlTJabIQwj2ICCR/oLxBA==",
        ];
        assert_eq!(
            authorization("/", "example.amazonaws.com", Some(token.concat()), EXAMPLE, THEN),
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
             SignedHeaders=host;x-amz-date;x-amz-security-token, \
             Signature=85d96828115b5dc0cfc3bd16ad9e210dd772bbebba041836c64533a82be05ead"
        );
    }

    /// A model's ARN is in the path in the same way.
    #[test]
    fn double_url_encode() {
        let target = "/2015-03-31/functions/arn%3Aaws%3Alambda%3Aus-west-2%3A892717189312%3A\
                      function%3Amy-rusty-fun/invocations";
        let scope = Scope { service: "lambda", region: "us-east-2" };
        // 2021-05-11 15:40:45 UTC.
        assert_eq!(
            authorization(target, "lambda.us-east-2.amazonaws.com", None, scope, 1_620_747_645),
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20210511/us-east-2/lambda/aws4_request, \
             SignedHeaders=host;x-amz-date, \
             Signature=4b93abbcc68be32bd64c18e2c71150660ab4c29bbd6c32a383a7517a88fc1804"
        );
    }
}
