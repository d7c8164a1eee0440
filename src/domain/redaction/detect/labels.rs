//! What the name of a field, a header or a flag says about its value.

/// The further down, the more the value itself must look like a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    /// The whole value is secret, and may be a document.
    Store,
    Password,
    Token,
    /// The value may as well be the name of a secret.
    Doubtful,
    /// Most values under such a name are no secrets.
    Remote,
}

pub const LONGEST_NAME: usize = 80;

/// These only say how a value is written, as in `client-key-data` and `password_b64`.
const FORMATS: &str = "data b base value text string plain raw hex pem wo";
/// These tokens mark a place in a list, or make a request repeatable.
const CURSORS: &str = "page next continuation pagination sync idempotency request skip starting \
    resume change lock forward backward progress cancellation sequence delta prev previous \
    creation bos eos pad unk";
const SECRET_OWNERS: &str = "client app api jwt webhook signing shared session consumer oauth";
const KEY_OWNERS: &str = "api access secret private account master signing encryption license \
    client ssh deploy admin subscription tls storage auth app unseal recovery session";
const PLAIN_KEYS: &str = "public pub cache partition sort object s idempotency host row range \
    hash foreign gpg kms";
/// A name that ends in one of these is about a secret, and does not hold it.
const ABOUT: &str = "name names file path dir id ids arn url uri type ref version accessor hash \
    digest sha checksum fingerprint endpoint prefix policy provider source method header env \
    var field description stdin helper store mode format";
/// Stores keep these beside a secret. Scripts act on them, so they stay.
const DESCRIPTIVE: &str = "user username login email host hostname port engine db dbname database \
    namespace region type version crt identifier";

/// A generated value under a name that ends in one of these is no secret.
const PUBLIC: &str = "id ids uid uuid guid kid arn etag digest sha md checksum hash h integrity \
    fingerprint thumbprint cursor marker next after before name version revision path file cert \
    certificate crt ca authority signature pub";
/// A call that has one of these in a word is about secrets.
const SECRET_STEMS: &str = "secret password passwd passphrase credential vault decrypt unseal";
const SECRET_WORDS: &str = "token tokens key keys kv pass otp totp rand enc";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of `AWS_SecretAccessKey2` in lower case, without digits.
pub fn words_of(name: &[u8]) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for (at, byte) in name.iter().enumerate() {
        if !byte.is_ascii_alphabetic() {
            continue;
        }
        let before = at.checked_sub(1).map_or(b' ', |before| name[before]);
        let ends_capitals = name.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let rises = byte.is_ascii_uppercase() && (before.is_ascii_lowercase() || ends_capitals);
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut() {
            Some(word) if before.is_ascii_alphabetic() && !rises => word.push(letter),
            _ => words.push(letter.into()),
        }
    }
    words
}

pub fn label_of(name: &[u8]) -> Option<Label> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    if matches!(name, b"SecretString" | b"SecretBinary") {
        return Some(Label::Store);
    }
    // In AWS's `SecretId` it is the name of a secret, and in Vault it is a password.
    if name == b"secret_id" {
        return Some(Label::Remote);
    }
    // In AWS's requests this makes a call repeatable, while Vault's `client_token` is a secret.
    if matches!(name, b"ClientToken" | b"clientToken" | b"client-token") {
        return None;
    }
    let words = words_of(name);
    let length = words.iter().rposition(|word| !is_among(word, FORMATS))? + 1;
    let (last, before) = words[..length].split_last()?;
    let has = |list: &str| before.iter().any(|word| is_among(word, list));
    let is_variable = !name.iter().any(u8::is_ascii_lowercase) && name.contains(&b'_');
    match last.as_str() {
        word if is_password(word) => Some(Label::Password),
        "pass" | "pwd" if !before.is_empty() && is_variable => Some(Label::Password),
        "pass" | "pwd" | "sshpass" | "authorization" => Some(Label::Doubtful),
        word if word.ends_with("token") && has(CURSORS) => None,
        "nexttoken" | "pagetoken" | "skiptoken" => None,
        word if word.ends_with("token") => Some(Label::Token),
        "secret" if has(SECRET_OWNERS) => Some(Label::Token),
        word if word.ends_with("secret") => Some(Label::Doubtful),
        "key" if has(PLAIN_KEYS) => None,
        "key" if has("api secret") => Some(Label::Token),
        "key" if has(KEY_OWNERS) || is_variable => Some(Label::Doubtful),
        "apikey" | "secretkey" | "accesskey" | "privatekey" => Some(Label::Token),
        "key" if !before.is_empty() => Some(Label::Remote),
        "session" if name.starts_with(b"_") => Some(Label::Remote),
        "auth" | "credential" | "credentials" | "sig" => Some(Label::Remote),
        "cookie" => Some(Label::Doubtful),
        "signature" if has("amz goog") => Some(Label::Doubtful),
        word if is_among(word, ABOUT) || has(CURSORS) => None,
        _ if !has("password secret token") => None,
        _ if is_variable => Some(Label::Doubtful),
        _ => Some(Label::Remote),
    }
}

fn is_password(word: &str) -> bool {
    ["password", "passwd", "passphrase", "storepass", "keypass"]
        .iter()
        .any(|ending| word.ends_with(ending))
}

/// Whether an entry of a secret store under this name is no secret.
pub fn is_descriptive(name: &[u8]) -> bool {
    words_of(name)
        .last()
        .is_some_and(|last| is_among(last, DESCRIPTIVE))
}

/// Whether a value under this name is no secret, however it looks.
pub fn is_public(name: &[u8]) -> bool {
    let mut words = words_of(name);
    while words.pop_if(|word| is_among(word, FORMATS)).is_some() {}
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    let has = |list: &str| before.iter().any(|word| is_among(word, list));
    match last.as_str() {
        "token" | "key" => has(CURSORS) || has("public pub host idempotency cache"),
        "nexttoken" | "pagetoken" | "skiptoken" | "publickey" | "pubkey" => true,
        "id" | "hash" | "signature" if has("secret password session amz goog") => false,
        word => is_among(word, PUBLIC) || name == b"ClientToken",
    }
}

/// Whether this is the name of something about a secret, and not of the secret itself.
pub fn is_about(name: &[u8]) -> bool {
    words_of(name).last().is_some_and(|it| is_among(it, ABOUT))
}

pub fn is_secret_word(word: &str) -> bool {
    is_among(word, SECRET_WORDS) || SECRET_STEMS.split(' ').any(|stem| word.contains(stem))
}
