package dev.plateau;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import javax.management.AttributeList;
import javax.management.DynamicMBean;

/**
 * Lets a bean be registered with JMX without the registry keeping its class loader alive. The registered object is
 * built only from JDK classes, and reaches this object through a weak reference. Once this object has been collected,
 * the registered bean has no values.
 */
final class WeakBean implements InvocationHandler {
    private static final MethodHandles.Lookup PUBLIC = MethodHandles.publicLookup();
    private static final MethodType CALL =
            MethodType.methodType(Object.class, Object.class, Method.class, Object[].class);

    private final DynamicMBean bean;

    WeakBean(DynamicMBean bean) {
        this.bean = bean;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(bean, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Does {@code Optional.ofNullable(weakThis.get()).orElse(afterwards).invoke(...)} for each call. */
    Object newStandIn() throws ReflectiveOperationException {
        MethodHandle handler = PUBLIC.findVirtual(WeakReference.class, "get", MethodType.genericMethodType(0))
                .bindTo(new WeakReference<>(this));
        handler = MethodHandles.filterReturnValue(
                handler,
                PUBLIC.findStatic(Optional.class, "ofNullable", MethodType.methodType(Optional.class, Object.class)));
        MethodHandle orElse = PUBLIC.findVirtual(Optional.class, "orElse", MethodType.genericMethodType(1));
        handler = MethodHandles.filterReturnValue(handler, MethodHandles.insertArguments(orElse, 1, afterwards()));
        MethodHandle call = MethodHandles.collectArguments(
                PUBLIC.findVirtual(InvocationHandler.class, "invoke", CALL),
                0,
                handler.asType(MethodType.methodType(InvocationHandler.class)));
        return Proxy.newProxyInstance(null, new Class<?>[] {DynamicMBean.class}, asHandler(call));
    }

    private InvocationHandler afterwards() throws ReflectiveOperationException {
        Map<Method, Object> answers = new HashMap<>();
        answers.put(DynamicMBean.class.getMethod("getMBeanInfo"), bean.getMBeanInfo());
        answers.put(DynamicMBean.class.getMethod("getAttributes", String[].class), new AttributeList());
        MethodHandle answer = PUBLIC.findVirtual(Map.class, "get", MethodType.genericMethodType(1))
                .bindTo(answers);
        answer = MethodHandles.dropArguments(MethodHandles.dropArguments(answer, 1, Object[].class), 0, Object.class);
        return asHandler(answer.asType(CALL));
    }

    /** The JDK would define the handler's class in the thread's own class loader, which is the application's. */
    private static InvocationHandler asHandler(MethodHandle call) {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(null);
        try {
            return MethodHandleProxies.asInterfaceInstance(InvocationHandler.class, call);
        } finally {
            thread.setContextClassLoader(own);
        }
    }
}
