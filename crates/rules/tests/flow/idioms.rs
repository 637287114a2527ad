//! Each framework's everyday ways to write a flaw and to avoid it, side by side.

macro_rules! fixtures {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            crate::expect(include_str!(concat!("idioms/", stringify!($name), ".txt")));
        }
    )*};
}

fixtures![django, express, fastapi, flask, gin, mybatis, nest, spring, vue];
