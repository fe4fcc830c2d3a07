//! The vendors' token formats, one row each.
//!
//! A row matches by shape and never by checksum, since a mistyped token still gives most of itself
//! away. Where two rows match the same bytes, the earlier one gives its name.

pub(super) struct Format {
    /// What the marker says.
    pub(super) name: &'static str,
    /// Every match holds one of these strings, which have a space between them. The pattern is
    /// compiled when one is first seen.
    pub(super) anchors: &'static str,
    /// A regular expression that matches within one word. If it has a group, only that is masked.
    pub(super) pattern: &'static str,
    pub(super) class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// Nothing else looks like it.
    Distinct,
    /// A common prefix and a digest look like it, so it counts only as a whole word of a text.
    Common,
    /// It is often public by design, or opens only a sandbox, so it is a guess.
    Public,
}

const fn row(name: &'static str, anchors: &'static str, pattern: &'static str) -> Format {
    Format { name, anchors, pattern, class: Class::Distinct }
}

const fn common(name: &'static str, anchors: &'static str, pattern: &'static str) -> Format {
    Format { class: Class::Common, ..row(name, anchors, pattern) }
}

const fn public(name: &'static str, anchors: &'static str, pattern: &'static str) -> Format {
    Format { class: Class::Public, ..row(name, anchors, pattern) }
}

#[rustfmt::skip]
pub(super) const FORMATS: &[Format] = &[
    // Clouds and hosting
    row("aws-access-key-id", "AKIA ASIA ABIA ACCA", r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}"),
    row("aws-session-token", "JpZ2luX2Vj ZXIvYXdz", r"(?:I[A-Za-z]oJb3JpZ2luX2Vj|F[A-Za-z]o[A-Z]ZXIvYXdz)[A-Za-z0-9+/]{100,}=*"),
    row("aws-bedrock-key", "ABSK bedrock-api-key-", r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/]{100,}=*"),
    public("aws-appsync-key", "da2-", r"da2-[a-z0-9]{26}"),
    row("amazon-mws-token", "amzn.mws.", r"amzn\.mws\.[0-9a-f-]{36}"),
    public("google-api-key", "AIza", r"AIza[\w-]{35,}"),
    row("google-oauth-secret", "GOCSPX-", r"GOCSPX-[\w-]{24,}"),
    row("google-access-token", "ya29.", r"ya29\.(?:[a-z]\.)?[\w-]{30,}"),
    row("google-refresh-token", "1//0", r"1//0[\w-]{40,}"),
    row("google-express-key", "AQ.Ab8", r"AQ\.Ab8[\w-]{40,}"),
    row("firebase-server-key", ":APA91b", r"AAAA[\w-]{7}:APA91b[\w-]{100,}"),
    row("azure-client-secret", "7Q~ 8Q~", r"[\w.~-]{3}[78]Q~[\w.~-]{31,34}"),
    row("azure-storage-key", "AccountKey=", r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    row("azure-access-key", "SharedAccessKey=", r"SharedAccessKey=([A-Za-z0-9+/]{43}=)"),
    row("azure-service-key", "JQQJ99", r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{18,26}"),
    row("azure-function-key", "AzFu", r"[\w-]{44}AzFu[\w-]{6}=="),
    row("alibaba-access-key", "LTAI", r"LTAI[A-Za-z0-9]{16,20}"),
    row("tencent-secret-id", "AKID", r"AKID[A-Za-z0-9]{32}"),
    row("yandex-cloud-key", "AQVN", r"AQVN[\w-]{35,38}"),
    row("digitalocean-token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    row("cloudflare-token", "cfk_ cfut_ cfat_", r"cf(?:k|ut|at)_[A-Za-z0-9]{40,}"),
    row("cloudflare-origin-key", "v1.0-", r"v1\.0-[0-9a-f]{24}-[0-9a-f]{146}"),
    row("heroku-token", "HRKU-", r"HRKU-[\w-]{36,}"),
    row("fly-token", "fo1_ fm1a_ fm1r_ fm2_", r"fo1_[\w-]{43}|fm(?:1[ar]|2)_[\w+/-]{100,}=*"),
    row("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", r"nf[pcoub]_[A-Za-z0-9]{36,}"),
    row("vercel-token", "vcp_ vci_ vca_ vcr_ vck_", r"vc[piark]_[\w-]{40,}"),
    row("vercel-blob-token", "vercel_blob_rw_", r"vercel_blob_rw_[A-Za-z0-9]{16}_[A-Za-z0-9]{30,}"),
    common("render-key", "rnd_", r"rnd_[A-Za-z0-9]{28,32}"),
    row("scalingo-token", "tk-us-", r"tk-us-[\w-]{48}"),
    row("tailscale-key", "tskey-", r"tskey-(?:[a-z]+-)?[A-Za-z0-9]{6,}-[A-Za-z0-9]{18,}"),
    row("openshift-token", "sha256~", r"sha256~[\w-]{43}"),
    row("docker-swarm-token", "SWMTKN-", r"SWMTKN-1-[a-z0-9]{40,}-[a-z0-9]{20,}"),
    row("terraform-token", ".atlasv1.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w-]{60,}"),
    row("pulumi-token", "pul-", r"pul-[0-9a-f]{40}"),

    // Model providers and their tools
    row("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{24,}"),
    row("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None- T3BlbkFJ", r"sk-(?:proj|svcacct|admin|None)-[\w-]{32,}|sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}"),
    row("openrouter-key", "sk-or-v1-", r"sk-or-v1-[0-9a-f]{64}"),
    row("langfuse-key", "sk-lf-", r"sk-lf-[0-9a-f-]{36}"),
    // OpenAI's first format, which DeepSeek, Moonshot, Stability and others took over.
    common("model-api-key", "sk-", r"sk-[A-Za-z0-9]{32,}"),
    row("huggingface-token", "hf_ api_org_", r"(?:hf|api_org)_[A-Za-z0-9]{34,40}"),
    row("groq-key", "gsk_", r"gsk_[A-Za-z0-9]{48,}"),
    row("xai-key", "xai-", r"xai-[A-Za-z0-9]{70,}"),
    row("perplexity-key", "pplx-", r"pplx-[A-Za-z0-9]{40,}"),
    row("replicate-token", "r8_", r"r8_[A-Za-z0-9]{37,40}"),
    row("cerebras-key", "csk-", r"csk-[a-z0-9]{48}"),
    row("together-key", "tgp_v1_", r"tgp_v1_[\w-]{43}"),
    row("nvidia-key", "nvapi-", r"nvapi-[\w-]{60,}"),
    common("elevenlabs-key", "sk_", r"sk_[0-9a-f]{48}"),
    row("langsmith-key", "lsv2_", r"lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),
    row("pinecone-key", "pcsk_", r"pcsk_[A-Za-z0-9]{5,7}_[A-Za-z0-9]{50,}"),
    row("tavily-key", "tvly-", r"tvly-(?:dev-|prod-)?[A-Za-z0-9]{32,}"),
    row("wandb-key", "wandb_v1_", r"wandb_v1_\w{70,}"),
    row("fireworks-key", "fw_", r"fw_3Z[A-Za-z0-9]{22}"),
    common("voyage-key", "pa-", r"pa-[\w-]{43}"),
    row("jina-key", "jina_", r"jina_[0-9a-f]{32}[\w-]{28}"),
    common("firecrawl-key", "fc-", r"fc-[0-9a-f]{32}"),
    row("e2b-key", "e2b_", r"e2b_[0-9a-f]{40}"),

    // Code hosts and build services
    row("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_\w{30,}"),
    row("github-fine-grained-token", "github_pat_", r"github_pat_\w{50,}"),
    row("gitlab-token", "glpat-", r"glpat-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9}|\.[0-9a-z]{9}\b)?"),
    row("gitlab-runner-token", "glrt- glrtr- GR1348941", r"(?:glrtr?-|GR1348941)[\w-]{20,}"),
    row("gitlab-deploy-token", "gldt- glptt- glcbt- gloas-", r"gl(?:dt|ptt|cbt|oas)-[\w-]{20,}"),
    row("gitlab-service-token", "glft- glimt- glagent- glsoat- glffct-", r"gl(?:ft|imt|agent|soat|ffct)-[\w-]{20,}"),
    row("bitbucket-token", "ATBB BBDC-", r"ATBB[A-Za-z0-9]{28,}|BBDC-[A-Za-z0-9+/]{40,}"),
    row("sourcegraph-token", "sgp_", r"sgp_(?:[0-9a-f]{16}_|local_)?[0-9a-f]{40}"),
    row("circleci-token", "CCIPAT_ CCIPRJ_", r"CCIP(?:AT|RJ)_[A-Za-z0-9]{20,24}_[0-9a-z]{40}"),
    row("buildkite-token", "bkua_ bkaa_ bkct_", r"bk(?:ua|aa|ct)_[A-Za-z0-9]{40,}"),
    row("sonar-token", "squ_ sqp_ sqa_", r"sq[upa]_[0-9a-f]{40}"),
    row("harness-token", "pat. sat.", r"[ps]at\.[\w-]{22}\.[0-9a-f]{24}\.[A-Za-z0-9]{20}"),
    common("octopus-key", "API-", r"API-[A-Z0-9]{26,32}"),

    // Package registries
    row("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    row("pypi-token", "pypi-Ag", r"pypi-Ag[\w-]{50,}"),
    row("rubygems-key", "rubygems_", r"rubygems_[0-9a-f]{48}"),
    common("nuget-key", "oy2", r"oy2[a-z0-9]{43}"),
    common("crates-io-token", "cio", r"cio[A-Za-z0-9]{32}"),
    row("docker-token", "dckr_", r"dckr_[po]at_[\w-]{27,}"),
    row("jfrog-token", "AKCp cmVmdGtu", r"AKCp[A-Za-z0-9]{69}|cmVmdGtu[A-Za-z0-9]{56}"),
    row("clojars-token", "CLOJARS_", r"CLOJARS_[0-9a-f]{60}"),
    row("deno-token", "ddp_ ddo_", r"dd[po]_[A-Za-z0-9]{36}"),

    // Secret stores, identity and encryption
    row("vault-token", "hvs. hvb. hvr.", r"hv[sbr]\.[\w-]{24,}"),
    row("infisical-token", "st.", r"st\.[0-9a-f-]{24,36}\.[0-9a-f]{32}\.[0-9a-f]{32}"),
    row("bitwarden-token", "==", r"0\.[0-9a-f-]{36}\.[A-Za-z0-9]{30}:[A-Za-z0-9+/]{22}=="),
    row("doppler-token", "dp.", r"dp\.(?:pt|st|ct|sa|said|scim|audit)\.(?:[a-z0-9_-]{2,35}\.)?[A-Za-z0-9]{40,44}"),
    row("1password-token", "ops_eyJ", r"ops_eyJ[\w+/-]{100,}=*"),
    row("1password-secret-key", "A3-", r"A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}"),
    row("age-secret-key", "AGE-SECRET-KEY-", r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{58}"),
    row("ory-token", "ory_", r"ory_(?:pat|wak|apikey|st|at|rt)_[\w-]{32,}(?:\.[\w-]{43})?"),
    row("extended-private-key", "prv", r"[xyzt]prv[1-9A-HJ-NP-Za-km-z]{107}"),
    row("laravel-app-key", "base64:", r"KEY=(base64:[A-Za-z0-9+/]{43}=)"),
    row("jwt", "eyJ", r"eyJ[\w-]{8,}=*\.(?:ey|ew)[\w-]{4,}=*\.[\w-]{10,}"),
    row("encrypted-jwt", "eyJ", r"eyJ[\w-]{16,}\.[\w-]*\.[\w-]{16,22}\.[\w-]{8,}\.[\w-]{22,}"),
    row("paseto-token", ".local.", r"v[1-4]\.local\.[\w-]{60,}"),

    // Issue trackers and work tools
    row("atlassian-token", "ATATT3 ATCTT3", r"AT[AC]TT3[\w-]{100,}(?:=[0-9A-F]{8})?"),
    row("linear-key", "lin_api_ lin_oauth_", r"lin_(?:api|oauth)_[A-Za-z0-9]{40,}"),
    row("asana-token", "1/1 2/1", r"(?:1|2/1\d{15})/1\d{15}:[0-9a-f]{32}"),
    row("clickup-token", "pk_", r"pk_\d{6,10}_[A-Z0-9]{32}"),
    row("frame-io-token", "fio-u-", r"fio-u-[\w-]{64}"),
    row("youtrack-token", "perm: perm-", r"perm[:-][A-Za-z0-9+/]{4,}=*\.[A-Za-z0-9+/]{4,}=*\.[A-Za-z0-9]{28,}"),
    row("trello-token", "ATTA", r"ATTA[0-9a-fA-F]{64,72}"),
    row("notion-token", "ntn_ secret_", r"ntn_[A-Za-z0-9]{40,}|secret_[A-Za-z0-9]{43}"),
    row("airtable-token", "pat", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    row("figma-token", "figd_ figu_ figr_", r"fig[dur]_[\w-]{38,}"),
    row("postman-key", "PMAK-", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    row("dropbox-token", "sl.", r"sl\.(?:u\.)?[\w-]{130,}"),
    row("typeform-token", "tfp_", r"tfp_\w{40,}"),
    row("contentful-token", "CFPAT-", r"CFPAT-[\w-]{43,}"),
    row("readme-key", "rdme_", r"rdme_[a-z0-9]{70}"),
    row("hubspot-token", "pat-", r"pat-(?:na|eu|ap)\d-[0-9a-f-]{36}"),
    row("salesforce-refresh-token", "5Aep861", r"5Aep861[\w.]{70,}"),
    row("adobe-client-secret", "p8e-", r"p8e-[\w-]{32}"),

    // Chat and social
    row("slack-token", "xox", r"(?:xoxe\.)?xox[abceoprs]-\d+-[A-Za-z0-9-]{16,}"),
    row("slack-app-token", "xapp-", r"xapp-\d-[A-Za-z0-9-]{30,}"),
    row("slack-cookie", "xoxd-", r"xoxd-[A-Za-z0-9%+/]{40,}=*"),
    row("slack-webhook", "hooks.slack.com/", r"hooks\.slack\.com/[a-z]+/(T[A-Z0-9]+/[A-Za-z0-9/]{24,})"),
    row("discord-webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})"),
    row("discord-bot-token", ".G .X .Y .Z", r"[MNO][DTjz][A-Za-z0-9]{22,24}\.[GXYZ][\w-]{5}\.[\w-]{27,38}"),
    row("teams-webhook", "IncomingWebhook/", r"IncomingWebhook/([0-9a-f]{32}/[0-9a-f-]{36}(?:/V2[\w-]+)?)"),
    row("telegram-bot-token", ":AA", r"(?:bot)?(\d{8,10}:AA[\w-]{32,33})"),
    common("twilio-key", "SK", r"SK[0-9a-f]{32}"),
    row("matrix-token", "syt_", r"syt_[A-Za-z0-9]{2,}_[A-Za-z]{20}_[A-Za-z0-9]{6}"),
    row("meta-access-token", "EAA", r"EAA[A-Za-z0-9]{10,16}(?:BA|BO|BP|BQ)[A-Za-z0-9]{80,}"),
    row("x-bearer-token", "AAAAAAAAAAAAAAAAAAAAA", r"A{21}[A-Za-z0-9]{20,}(?:%2[BF][A-Za-z0-9]*)*%3D[A-Za-z0-9]{40,}"),

    // Payments and commerce
    row("stripe-key", "k_live_ k_prod_ sk_org_", r"[sr]k_(?:live|prod|org_live|org)_[A-Za-z0-9]{20,}"),
    public("stripe-test-key", "k_test_", r"[sr]k_test_[A-Za-z0-9]{20,}"),
    row("webhook-signing-secret", "whsec_", r"whsec_[A-Za-z0-9+/]{32,}=*"),
    row("square-token", "sq0atp- sq0csp- sq0csb- EAAA", r"sq0(?:atp|csp|csb)-[\w-]{22,}|EAAA[El][\w-]{59}"),
    row("adyen-key", "AQE", r"AQE[A-Za-z0-9+/]{80,}=*-[A-Za-z0-9+/]{43}=(?:-[A-Za-z0-9]{1,16})?"),
    public("checkout-com-key", "sk_sbox_", r"sk_sbox_[a-z0-9]{27}"),
    common("mollie-key", "live_", r"live_[A-Za-z0-9]{30}"),
    row("braintree-token", "access_token$", r"access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$[0-9a-f]{32}"),
    common("plaid-token", "access-", r"access-(?:production|development|sandbox)-[0-9a-f-]{36}"),
    row("paddle-key", "_apikey_", r"pdl_(?:live|sdbx)_apikey_[a-z0-9]{26}_[A-Za-z0-9]{22}_[A-Za-z0-9]{3}"),
    public("razorpay-key", "rzp_live_", r"rzp_live_[A-Za-z0-9]{14,}"),
    row("flutterwave-key", "FLWSECK", r"FLWSECK(?:_TEST)?-[0-9a-f]{32}-X"),
    row("mercado-pago-token", "APP_USR-", r"APP_USR-\d{10,}-\d{6}-[0-9a-f]{32}-\d{6,}"),
    row("shopify-token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    common("woocommerce-secret", "cs_", r"cs_[0-9a-f]{40}"),
    row("easypost-key", "EZAK EZTK", r"EZ[AT]K[A-Za-z0-9]{54}"),
    row("shippo-token", "shippo_", r"shippo_(?:live|test)_[0-9a-f]{40}"),
    row("duffel-token", "duffel_", r"duffel_(?:live|test)_[\w-]{43}"),

    // Data
    row("databricks-token", "dapi dose", r"d(?:api|ose)[0-9a-f]{32}(?:-\d)?"),
    row("supabase-key", "sbp_ sb_secret_", r"sbp_(?:oauth_|v0_)?[0-9a-f]{40}|sb_secret_[\w-]{31,}"),
    row("planetscale-token", "pscale_", r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}"),
    row("neon-key", "napi_", r"napi_[a-z0-9]{64}"),
    row("aiven-password", "AVNS_", r"AVNS_[\w-]{19}"),
    row("mongodb-atlas-secret", "mdb_sa_sk_", r"mdb_sa_sk_[\w-]{40}"),
    row("cockroachdb-key", "CCDB1_", r"CCDB1_[A-Za-z0-9]{22}_[A-Za-z0-9]{40}"),
    row("confluent-secret", "cflt", r"cflt[A-Za-z0-9+/]{60}"),
    row("datastax-token", "AstraCS:", r"AstraCS:[A-Za-z]{24}:[0-9a-f]{64}"),
    row("prefect-key", "pnu_ pnb_", r"pn[ub]_[A-Za-z0-9]{36}"),
    row("dbt-token", "dbtc_ dbtu_", r"dbt[cu]_[\w-]{40,}"),
    row("tinybird-token", "p.eyJ", r"p\.eyJ[\w-]{60,}\.[\w-]{43}"),
    row("apify-token", "apify_api_", r"apify_api_[A-Za-z0-9]{36}"),
    row("mapbox-secret-token", "sk.eyJ", r"sk\.eyJ[\w-]{20,}\.[\w-]{20,}"),
    common("launchdarkly-key", "api- sdk-", r"(?:api|sdk)-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"),

    // Mail
    row("sendgrid-key", "SG.", r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    common("mailgun-key", "key-", r"key-[0-9a-f]{32}"),
    common("mailchimp-key", "-us", r"[0-9a-f]{32}-us\d{1,2}"),
    common("klaviyo-key", "pk_", r"pk_[0-9a-f]{34}"),
    row("brevo-key", "xkeysib- xsmtpsib-", r"x(?:key|smtp)sib-[0-9a-f]{64}-[A-Za-z0-9]{16}"),
    common("resend-key", "re_", r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}"),
    row("mailersend-token", "mlsn.", r"mlsn\.[0-9a-f]{64}"),

    // Monitoring
    row("sentry-token", "sntrys_ sntryu_ sntrya_", r"sntrys_eyJ[\w+/=]{60,}|sntry[ua]_[0-9a-f]{64}"),
    row("grafana-token", "glsa_ glc_eyJ eyJrIjoi", r"glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|(?:glc_eyJ|eyJrIjoi)[A-Za-z0-9+/]{50,}=*"),
    row("new-relic-key", "NRAK- NRAA- NRII- NRIQ-", r"NR(?:AK|AA|II|IQ)-[\w-]{27,}"),
    row("new-relic-licence", "NRAL", r"[0-9a-z]{32}(?:FFFF|[0-9a-f]{4})NRAL"),
    row("dynatrace-token", "dt0", r"dt0[a-z]\d\d\.[A-Z0-9]{8,24}\.[A-Z0-9]{64}"),
    row("posthog-key", "phx_ phs_", r"ph[xs]_[A-Za-z0-9]{40,}"),
    row("honeycomb-key", "ik_", r"hc[a-z]ik_[a-z0-9]{58}"),
    row("axiom-token", "xaat- xapt-", r"xa[ap]t-[0-9a-f-]{36}"),
    row("pagerduty-token", "pdus+_ pdeu+_", r"pd(?:us|eu)\+_[\w-]{40,}"),
];
