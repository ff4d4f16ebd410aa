//! usage: replay FOLDER
//! Runs the cases in FOLDER/cases.json on FOLDER/model, and prints a line of JSON for each: its outputs, or its error.

use base64::prelude::{Engine, BASE64_STANDARD as BASE64};
use bytemuck::Pod;
use serde_json::{json, Map, Value};
use std::{env, fs, path::PathBuf};
use tensorflow::{
    FetchToken, Graph, Operation, SavedModelBundle, Session, SessionOptions, SessionRunArgs, Tensor, TensorType,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Calls `$numbers::<T>` with the element type that a dtype names, or `$strings`.
macro_rules! by_dtype {
    ($dtype:expr, $numbers:ident, $strings:ident, $($argument:expr),*) => {
        match text($dtype)? {
            "float16" => $numbers::<half::f16>($($argument),*),
            "float32" => $numbers::<f32>($($argument),*),
            "float64" => $numbers::<f64>($($argument),*),
            "int32" => $numbers::<i32>($($argument),*),
            "int64" => $numbers::<i64>($($argument),*),
            "uint8" => $numbers::<u8>($($argument),*),
            "string" => $strings($($argument),*),
            other => Err(format!("this program does not handle {other}").into()),
        }
    };
}

/// A tensor of any type.
trait Feed {
    fn add_to<'a>(&'a self, args: &mut SessionRunArgs<'a>, operation: &Operation, index: i32);
}

impl<T: TensorType> Feed for Tensor<T> {
    fn add_to<'a>(&'a self, args: &mut SessionRunArgs<'a>, operation: &Operation, index: i32) {
        args.add_feed(operation, index, self);
    }
}

fn text(value: &Value) -> Result<&str> {
    Ok(value.as_str().ok_or("expected text")?)
}

fn list(value: &Value) -> Result<&Vec<Value>> {
    Ok(value.as_array().ok_or("expected a list")?)
}

fn object(value: &Value) -> Result<&Map<String, Value>> {
    Ok(value.as_object().ok_or("expected an object")?)
}

fn with_shape<T: TensorType>(entry: &Value, values: &[T]) -> Result<Box<dyn Feed>> {
    let shape: Vec<u64> = serde_json::from_value(entry["shape"].clone())?;
    Ok(Box::new(Tensor::new(&shape).with_values(values)?))
}

fn read_numbers<T: TensorType + Pod>(entry: &Value) -> Result<Box<dyn Feed>> {
    let bytes = BASE64.decode(text(&entry["data"])?)?;
    let values: Vec<T> = bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect();
    with_shape(entry, &values)
}

fn read_strings(entry: &Value) -> Result<Box<dyn Feed>> {
    let decode = |value| Ok(String::from_utf8(BASE64.decode(text(value)?)?)?);
    with_shape(entry, &list(&entry["strings"])?.iter().map(decode).collect::<Result<Vec<_>>>()?)
}

fn fetch_numbers<T: TensorType + Pod>(args: &mut SessionRunArgs, token: FetchToken) -> Result<Value> {
    let tensor = args.fetch::<T>(token)?;
    let bytes: Vec<u8> = tensor.iter().flat_map(bytemuck::bytes_of).copied().collect();
    Ok(json!({"shape": tensor.dims(), "data": BASE64.encode(bytes)}))
}

fn fetch_strings(args: &mut SessionRunArgs, token: FetchToken) -> Result<Value> {
    let tensor = args.fetch::<String>(token)?;
    Ok(json!({"shape": tensor.dims(), "strings": tensor.iter().map(|s| BASE64.encode(s)).collect::<Vec<_>>()}))
}

fn find_tensor(graph: &Graph, entry: &Value) -> Result<(Operation, i32)> {
    let name = text(&entry["tensor"])?;
    let (node, index) = name.rsplit_once(':').unwrap_or((name, "0"));
    Ok((graph.operation_by_name_required(node)?, index.parse()?))
}

fn run(graph: &Graph, session: &Session, case: &Value) -> Result<Value> {
    let mut feeds = Vec::new();
    for entry in object(&case["inputs"])?.values() {
        feeds.push((by_dtype!(&entry["dtype"], read_numbers, read_strings, entry)?, find_tensor(graph, entry)?));
    }
    let mut args = SessionRunArgs::new();
    for (tensor, (operation, index)) in &feeds {
        tensor.add_to(&mut args, operation, *index);
    }
    for target in list(&case["targets"])? {
        args.add_target(&graph.operation_by_name_required(text(target)?)?);
    }
    let mut fetches = Vec::new();
    for (key, entry) in object(&case["outputs"])? {
        let (operation, index) = find_tensor(graph, entry)?;
        fetches.push((key, &entry["dtype"], args.request_fetch(&operation, index)));
    }

    if let Err(status) = session.run(&mut args) {
        return Ok(json!({"error": status.to_string(), "code": format!("{:?}", status.code())}));
    }
    let mut outputs = Map::new();
    for (key, dtype, token) in fetches {
        // The crate refuses to fetch a tensor as another type than its own.
        let mut output = by_dtype!(dtype, fetch_numbers, fetch_strings, &mut args, token)?;
        output["dtype"] = dtype.clone();
        outputs.insert(key.clone(), output);
    }
    Ok(json!({"outputs": outputs}))
}

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: replay FOLDER")?);
    let recording: Value = serde_json::from_slice(&fs::read(folder.join("cases.json"))?)?;
    let tags: Vec<String> = serde_json::from_value(recording["tags"].clone())?;
    let mut graph = Graph::new();
    let bundle = SavedModelBundle::load(&SessionOptions::new(), tags, &mut graph, folder.join("model"))?;
    for case in list(&recording["cases"])? {
        println!("{}", run(&graph, &bundle.session, case)?);
    }
    Ok(())
}
