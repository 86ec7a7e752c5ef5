//! The modules that a distribution installs, as far as its name tells.

/// Those whose modules follow no rule.
const MODULES: &str = "\
    pyyaml:yaml pillow:PIL beautifulsoup4:bs4 scikit-learn:sklearn scikit-image:skimage opencv-python:cv2 \
    opencv-python-headless:cv2 opencv-contrib-python:cv2 attrs:attr setuptools:pkg_resources pycryptodome:Crypto \
    pycryptodomex:Cryptodome protobuf:google.protobuf grpcio:grpc djangorestframework:rest_framework \
    djangorestframework-simplejwt:rest_framework_simplejwt django-cors-headers:corsheaders django-filter:django_filters \
    mysqlclient:MySQLdb pymongo:bson pymongo:gridfs gitpython:git dnspython:dns pymupdf:fitz msgpack-python:msgpack \
    matplotlib:mpl_toolkits matplotlib:pylab factory-boy:factory argon2-cffi:argon2 websocket-client:websocket \
    python-json-logger:pythonjsonlogger biopython:Bio pytest:_pytest google-api-python-client:googleapiclient \
    google-auth:google.oauth2 kafka-python:kafka pywin32:win32api ruamel-yaml:ruamel.yaml";

/// In lower case. `is_distribution` tells which names are taken: `django-redis` does not install `redis`.
pub fn modules_of(name: &str, is_distribution: impl Fn(&str) -> bool) -> Vec<String> {
    let listed = MODULES.split_whitespace().filter_map(|pair| pair.split_once(':')).filter(|(own, _)| *own == name);
    let mut modules: Vec<_> = listed.map(|(_, module)| module.to_lowercase()).collect();
    let starts = ["python-", "django-", "py-", "py"].iter().filter_map(|start| name.strip_prefix(start));
    let ends = ["-python", "-py", "-binary"].iter().filter_map(|end| name.strip_suffix(end));
    for spelling in starts.chain(ends).filter(|short| !is_distribution(short)).chain([name]) {
        modules.extend([spelling.replace('-', "_"), spelling.replace('-', "."), spelling.replace('-', "")]);
    }
    modules.sort_unstable();
    modules.dedup();
    modules
}
